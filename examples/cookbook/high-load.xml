<subscription id="high-load" by="host">
  <state when="load > 8" settle="3m">
    <event topic="hosts/load"/>
  </state>
  <notify cleared="true"/>
</subscription>
