<subscription id="slow-job" by="printer" time="Time" zone="Europe/Berlin">
  <event topic="print/done" when="time(finished) - time(started) > duration('5m')"/>
  <notify>
    <field name="minutes" value="(time(finished) - time(started)) / duration('1m')"/>
  </notify>
</subscription>
