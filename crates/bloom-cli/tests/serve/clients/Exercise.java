import bloom.BloomFilterService;
import bloom.FilterFull;
import bloom.Person;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.thrift.TApplicationException;
import org.apache.thrift.TConfiguration;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;
import org.apache.thrift.transport.layered.TFramedTransport;

/** Calls the service in every dialect. Arguments: the ports of a roomy filter and a tiny one. */
public class Exercise {
  interface Call {
    void run() throws TException;
  }

  public static void main(String[] ports) throws TException {
    int number = 0;
    for (String dialect : List.of("binary-buffered", "binary-framed", "compact-buffered", "compact-framed")) {
      checkKeys(connect(ports[0], dialect), connect(ports[0], dialect), dialect, ++number);
      checkFull(connect(ports[1], dialect), connect(ports[1], dialect));
    }
  }

  static TProtocol connect(String port, String dialect) throws TException {
    TTransport socket = new TSocket(new TConfiguration(), "127.0.0.1", Integer.parseInt(port), 60_000);
    socket.open();
    TTransport transport = dialect.endsWith("framed") ? new TFramedTransport(socket) : socket;
    return dialect.startsWith("compact") ? new TCompactProtocol(transport) : new TBinaryProtocol(transport);
  }

  static void checkKeys(TProtocol first, TProtocol second, String name, int number) throws TException {
    var old = new original.BloomFilterService.Client(first);
    var client = new BloomFilterService.Client(second);

    var zoe = new original.Person("Zoë", "Ng", 41, name);
    check(!old.contain(zoe));
    old.add(zoe);
    check(old.contain(zoe) && client.containsPerson(new Person("Zoë", "Ng", 41, name)));

    var nameless = new Person().setEmail(name);
    check(client.addPersons(List.of(nameless, nameless)).equals(List.of(true, false)));
    check(client.addString(name + " ß") && !client.addString(name + " ß"));
    check(client.addBinary(ByteBuffer.wrap(new byte[] {-1, (byte) number, 0})));
    check(client.addInteger(-number));
    check(client.containsStrings(List.of("absent", "from-the-shell")).equals(List.of(false, true)));

    var stats = client.stats();
    check(stats.capacity == 100_000 && stats.rate == 1e-9 && stats.itemCount == 1 + 7 * number);

    var tooMany = Collections.nCopies(100_001, 1L);
    check(raised(TApplicationException.class, () -> client.addIntegers(tooMany)).getMessage().contains("limit"));
  }

  static void checkFull(TProtocol first, TProtocol second) throws TException {
    var old = new original.BloomFilterService.Client(first);
    var client = new BloomFilterService.Client(second);
    Call fill = () -> {
      for (int age = 0; age < 1000; age++) {
        old.add(new original.Person().setAge(age));
      }
    };
    check(raised(TApplicationException.class, fill).getMessage().contains("full"));
    check(old.contain(new original.Person().setAge(9)));
    var keys = LongStream.range(0, 1000).boxed().toList();
    check(raised(FilterFull.class, () -> client.addIntegers(keys)).reason.contains("full"));
    check(client.stats().isFull);
  }

  static <E extends TException> E raised(Class<E> kind, Call call) {
    try {
      call.run();
    } catch (TException error) {
      return kind.cast(error);
    }
    throw new AssertionError("no " + kind.getSimpleName() + " was thrown");
  }

  static void check(boolean condition) {
    if (!condition) {
      throw new AssertionError();
    }
  }
}
