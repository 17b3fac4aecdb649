declare module 'mqtt-packet/constants.js' {
  export const MQTT5_PUBACK_PUBREC_CODES: Record<number, string>;
}
