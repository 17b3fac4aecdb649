<subscription id="unpaid">
  <seq within="30m">
    <event topic="orders/placed" as="order" by="number"/>
    <not>
      <event topic="payments/received" by="reference" when="amount >= order.amount"/>
    </not>
  </seq>
  <notify mode="persistent-pull">
    <field name="due" value="order.amount"/>
  </notify>
</subscription>
