<!-- Quotes arrive on the topic 101 as ACME&-5.2&94.80&120000. Set the variables to use your own SMSC and mail server. -->
<tocsin>
  <service id="adapter.tuple">
    <setting name="rules" value='[{"topic": "101", "separator": "&amp;", "fields": ["stock_name", "updown", "last_price", "total_h"]}]'/>
  </service>
  <service id="channel.sms">
    <setting name="from" value="4770"/>
    <setting name="smpp.host" value="${SMPP_HOST:-127.0.0.1}"/>
    <setting name="smpp.port" value="${SMPP_PORT:-2775}"/>
    <setting name="smpp.systemId" value="${SMPP_USER:-tocsin}"/>
    <setting name="smpp.password" value="${SMPP_PASSWORD:-secret}"/>
  </service>
  <service id="channel.email">
    <setting name="from" value="Example Brokerage &lt;alerts@example.com>"/>
    <setting name="host" value="${SMTP_HOST:-127.0.0.1}"/>
    <setting name="port" value="${SMTP_PORT:-2525}"/>
    <setting name="security" value="${SMTP_SECURITY:-none}"/>
  </service>
  <include file="people.xml"/>
  <subscriptions folder="subscriptions"/>
</tocsin>
