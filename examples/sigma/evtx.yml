# For Windows events as evtx_dump writes them in JSON: tocsin import sigma RULES --mapping evtx.yml --out DIR
logsources:
  # Defender has spaces in its names, which Sigma leaves out.
  - product: windows
    service: windefend
    fields:
      Feature_Name: Feature Name
      NewValue: New Value
      OldValue: Old Value
      ProcessName: Process Name
      SourceName: Source Name
      ThreatName: Threat Name
  - product: windows
    fields:
      Channel: Event.System.Channel
      Computer: Event.System.Computer
      EventID: [Event.System.EventID.#text, Event.System.EventID]
      Keywords: Event.System.Keywords
      Level: Event.System.Level
      Provider_Name: Event.System.Provider.#attributes.Name
      '*': ['Event.EventData.{field}', 'Event.UserData.*.{field}']
