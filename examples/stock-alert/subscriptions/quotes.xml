<!-- Every quote goes to the offer, whose condition says who wants it. -->
<subscription id="quotes" by="stock_name">
  <event topic="101"/>
  <notify>
    <field name="change" value="updown"/>
    <field name="price" value="last_price"/>
    <send to="offer:101"/>
  </notify>
</subscription>
