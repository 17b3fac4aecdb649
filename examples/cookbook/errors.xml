<subscription id="errors" by="service">
  <window over="5m" when="count(r) >= 4 AND count(r WHERE status >= 500) / count(r) > 0.25">
    <event topic="web/request" as="r"/>
  </window>
  <notify>
    <field name="ratio" value="count(r WHERE status >= 500) / count(r)"/>
  </notify>
</subscription>
