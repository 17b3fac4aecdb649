<subscription id="slow">
  <window over="5m" every="5m" when="percentile(r.ms, 50) > 300">
    <event topic="web/request" as="r"/>
  </window>
  <notify>
    <field name="median" value="percentile(r.ms, 50)"/>
  </notify>
</subscription>
