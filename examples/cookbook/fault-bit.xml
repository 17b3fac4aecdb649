<subscription id="fault-bit" by="device">
  <event topic="lora/up" when="bit(json(from_base64(payload)).status, 3)"/>
</subscription>
