<subscription id="filling" by="disk">
  <window over="1h" when="count(*) >= 3 AND free + slope(free) * 4 * 3600 &lt; 0">
    <event topic="hosts/disk"/>
  </window>
  <notify>
    <field name="hours" value="round(free / -slope(free) / 3600, 1)"/>
  </notify>
</subscription>
