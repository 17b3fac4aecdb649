<subscription id="energy" by="meter">
  <window over="day" zone="Europe/Berlin" when="sum(kwh) > 10">
    <event topic="meters/used"/>
  </window>
  <notify>
    <field name="today" value="sum(kwh)"/>
  </notify>
</subscription>
