<subscription id="disagree" by="room">
  <xor within="2m">
    <event topic="alarm/smoke"/>
    <event topic="alarm/heat"/>
  </xor>
  <notify>
    <field name="only" value="level(2)"/>
  </notify>
</subscription>
