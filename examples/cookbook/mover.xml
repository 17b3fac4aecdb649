<subscription id="mover" by="symbol">
  <event topic="stocks/quote" when="abs(price - open) / open >= 0.05"/>
  <notify>
    <field name="percent" value="round(100 * (price - open) / open, 1)"/>
    <limit once-per="day" zone="Asia/Seoul"/>
  </notify>
</subscription>
