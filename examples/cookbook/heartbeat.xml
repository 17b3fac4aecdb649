<subscription id="heartbeat" by="level(2)">
  <silence for="3m" expect="pump-1 pump-2 pump-3">
    <event topic="devices/+/beat"/>
  </silence>
</subscription>
