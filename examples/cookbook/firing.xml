<subscription id="firing" by="labels.instance">
  <state when="status = 'firing'">
    <event topic="alertmanager" each="alerts"/>
  </state>
  <notify cleared="true">
    <field name="alert" value="labels.alertname"/>
  </notify>
</subscription>
