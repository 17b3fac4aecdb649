<subscription id="forced-door" by="door">
  <seq within="2m">
    <not>
      <event topic="door/badge"/>
    </not>
    <event topic="door/opened" when="weekday($time, 'Europe/Paris') > 5 OR hour($time, 'Europe/Paris') NOT BETWEEN 8 AND 18"/>
  </seq>
</subscription>
