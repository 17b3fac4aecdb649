import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.stream.Collectors;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.nfa.aftermatch.AfterMatchSkipStrategy;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.IterativeCondition;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The patterns of flink.test.ts in Flink CEP. It reads lines of "id key time v", and prints each match's places. */
public class FlinkRuns {
  public static class Row {
    public String id, key;
    public long time;
    public int v;
    /** Flink cannot read the row before a match, so each row carries the value of the one before it. */
    public Integer before;
  }

  interface Relation extends java.io.Serializable {
    boolean holds(Row row, List<Row> earlier);
  }

  static SimpleCondition<Row> is(FilterFunction<Row> test) {
    return SimpleCondition.of(test);
  }

  static IterativeCondition<Row> against(String place, Relation relation) {
    return new IterativeCondition<>() {
      @Override
      public boolean filter(Row row, Context<Row> context) throws Exception {
        List<Row> earlier = new ArrayList<>();
        context.getEventsForPattern(place).forEach(earlier::add);
        return relation.holds(row, earlier);
      }
    };
  }

  static final SimpleCondition<Row> RISES = is(r -> r.before != null && r.v > r.before);
  static final SimpleCondition<Row> FALLS = is(r -> r.before != null && r.v < r.before);
  static final SimpleCondition<Row> STOPS = is(r -> r.before != null && r.v <= r.before);

  static Pattern<Row, Row> begin() {
    return Pattern.begin("a", AfterMatchSkipStrategy.skipPastLastEvent());
  }

  static Pattern<Row, Row> beginOverlapping() {
    return Pattern.begin("a", AfterMatchSkipStrategy.skipToNext());
  }

  static Pattern<Row, Row> dip(Pattern<Row, Row> top) {
    return top.next("b").where(FALLS).timesOrMore(2).consecutive()
        .next("c").where(RISES).oneOrMore().consecutive()
        .next("d").where(STOPS);
  }

  static Map<String, Pattern<Row, Row>> patterns() {
    Map<String, Pattern<Row, Row>> all = new LinkedHashMap<>();
    all.put("dip", dip(begin()));
    all.put("dips-overlapping", dip(beginOverlapping()));
    all.put("dip-in-time", dip(begin()).within(Duration.ofSeconds(25)));
    all.put("double-dip", begin().where(FALLS).oneOrMore().consecutive()
        .next("b").where(RISES).oneOrMore().consecutive()
        .next("c").where(FALLS).oneOrMore().consecutive()
        .next("d").where(RISES));
    all.put("three-high", begin().where(is(r -> r.v >= 3)).times(3).consecutive());
    all.put("three-high-overlapping", beginOverlapping().where(is(r -> r.v >= 3)).times(3).consecutive());
    all.put("bounded", begin().where(is(r -> r.v > 1)).times(2, 4).consecutive().next("b").where(is(r -> r.v == 0)));
    all.put("optional", begin().where(is(r -> r.v == 0))
        .next("b").where(is(r -> r.v == 1)).optional()
        .next("c").where(is(r -> r.v >= 3)));
    all.put("any-number", begin().where(is(r -> r.v == 0))
        .next("b").where(is(r -> r.v >= 1 && r.v <= 4)).oneOrMore().consecutive().optional()
        .next("c").where(is(r -> r.v == 5)));
    all.put("above-the-first", begin()
        .next("b").where(against("a", (r, a) -> r.v > a.get(0).v)).timesOrMore(2).consecutive()
        .next("c").where(against("a", (r, a) -> r.v <= a.get(0).v)));
    all.put("running-sum", begin().where(is(r -> r.v == 0))
        .next("b").where(against("b", (r, b) -> r.v > 0 && r.v + b.stream().mapToInt(x -> x.v).sum() <= 8))
        .oneOrMore().consecutive()
        .next("c").where(is(r -> r.v == 0)));
    all.put("same-again", begin().next("b").where(against("a", (r, a) -> r.v != a.get(0).v))
        .next("c").where(against("a", (r, a) -> r.v == a.get(0).v)).within(Duration.ofSeconds(10)));
    return all;
  }

  public static void main(String[] args) throws Exception {
    List<Row> rows = new ArrayList<>();
    Map<String, Integer> latest = new HashMap<>();
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      String[] cells = line.split(" ");
      Row row = new Row();
      row.id = cells[0];
      row.key = cells[1];
      row.time = Long.parseLong(cells[2]);
      row.v = Integer.parseInt(cells[3]);
      row.before = latest.put(row.key, row.v);
      rows.add(row);
    }
    var environment = StreamExecutionEnvironment.createLocalEnvironment(1, onLoopback());
    var times = WatermarkStrategy.<Row>forMonotonousTimestamps().withTimestampAssigner((row, last) -> row.time);
    var stream = environment.fromData(rows).assignTimestampsAndWatermarks(times).keyBy(row -> row.key);
    patterns().forEach((name, pattern) -> CEP.pattern(stream, pattern).select(match -> lineOf(name, match), Types.STRING).print());
    environment.execute();
  }

  static org.apache.flink.configuration.Configuration onLoopback() {
    return org.apache.flink.configuration.Configuration.fromMap(Map.of(
        "jobmanager.bind-host", "127.0.0.1", "taskmanager.bind-host", "127.0.0.1", "rest.bind-address", "127.0.0.1"));
  }

  static String lineOf(String name, Map<String, List<Row>> match) {
    return name + new TreeMap<>(match).entrySet().stream()
        .map(place -> " " + place.getKey() + "=" + place.getValue().stream().map(row -> row.id).collect(Collectors.joining(",")))
        .collect(Collectors.joining());
  }
}
