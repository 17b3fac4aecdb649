import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonFactory;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;

/** One line of the race's file. Both peers read it with Jackson's streaming parser, and keep only what the patterns need. */
public class Reading {
  private static final JsonFactory JSON = new JsonFactory();
  public long time;
  public String topic, who, kind;
  public int line, value;

  public String getTopic() { return topic; }
  public String getWho() { return who; }
  public String getKind() { return kind; }
  public int getLine() { return line; }
  public int getValue() { return value; }

  static Reading of(String text) {
    Reading reading = new Reading();
    try (JsonParser parser = JSON.createParser(text)) {
      parser.nextToken();
      for (String name; (name = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        switch (name) {
          case "time" -> reading.time = parser.getLongValue();
          case "topic" -> reading.topic = parser.getText();
          case "who" -> reading.who = parser.getText();
          case "kind" -> reading.kind = parser.getText();
          case "line" -> reading.line = parser.getIntValue();
          case "value" -> reading.value = parser.getIntValue();
          default -> { }
        }
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return reading;
  }
}
