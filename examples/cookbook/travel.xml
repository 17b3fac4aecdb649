<subscription id="travel" by="user">
  <seq within="1d" context="recent" when="distance(a.lat, a.lon, b.lat, b.lon) > 900 * (b.$time - a.$time) / 3600000">
    <event topic="auth/accepted" as="a"/>
    <event topic="auth/accepted" as="b"/>
  </seq>
  <notify>
    <field name="km" value="round(distance(a.lat, a.lon, b.lat, b.lon))"/>
  </notify>
</subscription>
