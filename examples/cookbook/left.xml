<subscription id="left" by="visitor">
  <window gap="30m" when="count(*) >= 3 AND count(* WHERE page = '/paid') = 0">
    <event topic="web/view"/>
  </window>
  <notify>
    <field name="most" value="top(page, 1)"/>
  </notify>
</subscription>
