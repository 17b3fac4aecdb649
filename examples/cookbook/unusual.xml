<subscription id="unusual" by="$topic">
  <window last="12" when="abs(zscore(value)) > 4">
    <event topic="plant/+/temp"/>
  </window>
  <notify>
    <field name="value" value="value"/>
    <field name="usual" value="median(value)"/>
  </notify>
</subscription>
