<tocsin>
  <business name="main" title="Example Brokerage"/>
  <template name="stock">
    <wording name="default">
      <title>{{ key }} is {% if fields.change > 0 %}up{% else %}down{% endif %} {{ fields.change | abs }}%</title>
      <text>{{ key }} is {% if fields.change > 0 %}up{% else %}down{% endif %} {{ fields.change | abs }}% at {{ event.last_price }}.</text>
    </wording>
    <wording name="email">
      <html><![CDATA[<p><b>{{ key }}</b> has moved {{ fields.change }}%, to {{ event.last_price }}. You asked to hear of {{ param.percent }}% or more.</p>]]></html>
    </wording>
  </template>
  <offer number="101" title="Stock alert" oncePer="day" template="stock" open="true">
    <description>Once a day, when a stock has moved this much either way.</description>
    <when>key = param.stock AND abs(change) >= param.percent</when>
    <parameter name="stock" label="Stock" upperCase="true"/>
    <parameter name="percent" label="Percent" type="number" default="5" min="1" max="50"/>
  </offer>
  <recipient id="customer-17" name="Customer 17">
    <address channel="email" to="customer-17@example.com"/>
    <choice offer="101">
      <value name="stock" value="ACME"/>
    </choice>
  </recipient>
</tocsin>
