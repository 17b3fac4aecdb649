<subscription id="down" by="service">
  <seq within="10m">
    <not>
      <event topic="deploy/started" by="*"/>
    </not>
    <event topic="health/failed"/>
  </seq>
</subscription>
