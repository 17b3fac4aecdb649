<subscription id="dip" by="symbol">
  <run within="1h">
    <event topic="stocks/quote" as="top"/>
    <event topic="stocks/quote" as="down" times="2+" when="price &lt; prev(price)"/>
    <event topic="stocks/quote" as="up" times="1+" when="price > prev(price)"/>
    <event topic="stocks/quote" as="turn" when="price &lt;= prev(price)"/>
  </run>
  <notify>
    <field name="from" value="top.price"/>
    <field name="low" value="down.price"/>
    <field name="to" value="up.price"/>
  </notify>
</subscription>
