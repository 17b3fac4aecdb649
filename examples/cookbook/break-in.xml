<subscription id="break-in" by="ip">
  <seq within="10m">
    <repeat times="3" within="5m">
      <event topic="auth/failed" as="miss" when="NOT cidr(ip, '10.0.0.0/8')"/>
    </repeat>
    <event topic="auth/accepted" as="hit"/>
  </seq>
  <notify>
    <field name="user" value="hit.user"/>
    <field name="tries" value="count(miss)"/>
    <send to="desktop"/>
  </notify>
</subscription>
