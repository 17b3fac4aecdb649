<subscription id="flapping" by="link">
  <repeat times="3" within="10m">
    <change of="status">
      <event topic="net/link"/>
    </change>
  </repeat>
  <notify>
    <field name="seen" value="list(status)"/>
  </notify>
</subscription>
