<subscription id="too-hot" by="machine">
  <state when="value > 90" for="5m" until="value &lt; 85">
    <event topic="plant/temp"/>
  </state>
  <notify cleared="true">
    <field name="value" value="value"/>
  </notify>
</subscription>
