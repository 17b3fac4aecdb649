<subscription id="dear-item" by="number">
  <event topic="orders/placed" when="any(items, price > 500)"/>
  <notify>
    <field name="total" value="sum(items[*].price)"/>
  </notify>
</subscription>
