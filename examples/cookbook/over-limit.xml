<subscription id="over-limit" by="device">
  <state when="value > coalesce(lookup('limits', device, 'max'), 80)">
    <event topic="plant/temp"/>
  </state>
</subscription>
