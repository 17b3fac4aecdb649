<subscription id="spraying" by="ip">
  <window over="10m" when="count(DISTINCT miss.user) >= 3">
    <event topic="auth/failed" as="miss"/>
  </window>
  <notify>
    <field name="users" value="list(DISTINCT miss.user)"/>
  </notify>
</subscription>
