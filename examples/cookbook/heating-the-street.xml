<subscription id="heating-the-street" by="level(2)">
  <state when="window.value = 'open' AND latest(heater.power) > 0" for="5m">
    <event topic="home/+/window" as="window"/>
    <event topic="home/+/heater" as="heater"/>
  </state>
  <notify cleared="true"/>
</subscription>
