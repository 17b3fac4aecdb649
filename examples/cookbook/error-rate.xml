<subscription id="error-rate" by="instance">
  <window over="5m" when="rate(errors) > 5">
    <event topic="metrics/web"/>
  </window>
  <notify>
    <field name="per_second" value="rate(errors)"/>
    <field name="grown" value="increase(errors)"/>
  </notify>
</subscription>
