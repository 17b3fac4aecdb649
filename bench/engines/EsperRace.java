import com.espertech.esper.common.client.EventSender;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.EPEventService;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * EsperRace EPL EVENTS [parsed] prints "pattern key" for each match. With `parsed` it reads all the events first, warms up on
 * half of them, and ends with its rate over the other half.
 */
public class EsperRace {
  private static EPEventService events;
  private static EventSender sender;

  private static void send(Reading reading) {
    if (reading.time > events.getCurrentTime()) events.advanceTime(reading.time);
    sender.sendEvent(reading);
  }

  private static void sendAll(Reading[] readings, int from, int to) {
    for (int at = from; at < to; at++) send(readings[at]);
  }

  public static void main(String[] args) throws Exception {
    var configuration = new Configuration();
    configuration.getCommon().addEventType(Reading.class);
    configuration.getRuntime().getThreading().setInternalTimerEnabled(false);
    configuration.getRuntime().getThreading().setListenerDispatchPreserveOrder(false);
    configuration.getRuntime().getExecution().setDisableLocking(true);
    var runtime = EPRuntimeProvider.getDefaultRuntime(configuration);
    events = runtime.getEventService();
    events.advanceTime(0);
    var compiled = EPCompilerProvider.getCompiler().compile(Files.readString(Path.of(args[0])), new CompilerArguments(configuration));
    var out = new StringBuilder();
    for (var statement : runtime.getDeploymentService().deploy(compiled).getStatements()) {
      statement.addListener((matches, old, from, at) -> {
        for (var match : matches) out.append(from.getName()).append(' ').append(match.get("who")).append('\n');
      });
    }
    sender = events.getEventSender("Reading");
    try (var lines = Files.newBufferedReader(Path.of(args[1]))) {
      if (args.length > 2) {
        var readings = lines.lines().map(Reading::of).toArray(Reading[]::new);
        int half = readings.length / 2;
        System.gc();
        sendAll(readings, 0, half);
        long began = System.nanoTime();
        sendAll(readings, half, readings.length);
        out.append((readings.length - half) * 1_000_000_000L / (System.nanoTime() - began)).append('\n');
      } else for (String line; (line = lines.readLine()) != null; ) send(Reading.of(line));
    }
    System.out.print(out);
    System.exit(0);
  }
}
