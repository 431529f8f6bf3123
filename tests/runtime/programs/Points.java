// usage: java Points ROUNDS
// Prints "START END FRAME..." for each span of time in which it spins at a stack that the JVM
// itself has described, outermost frame first. Each round loads a class of a new name, has it
// compiled, deoptimises it while it is on the stack, and unloads it. So every round's code and
// methods look alike, and take the addresses of the round before.
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.function.IntUnaryOperator;

public class Points {
    static final StringBuilder out = new StringBuilder();
    static volatile int sink;
    static boolean isWatched;
    public static IntUnaryOperator hook;

    static int spin(int rounds) {
        int x = sink;
        for (int i = 0; i < rounds; i++) x = (x * 31 + i) ^ (x >>> 7);
        return x;
    }

    static int point() {
        StackTraceElement[] view = new Throwable().getStackTrace();
        long start = System.nanoTime();
        sink = spin(1_000_000);
        long end = System.nanoTime();
        out.append(start).append(' ').append(end);
        for (int i = view.length - 1; i > 0; i--) {
            out.append(' ').append(view[i].getClassName()).append('.').append(view[i].getMethodName());
            out.append(':').append(Math.max(view[i].getLineNumber(), 0));
        }
        out.append('\n');
        return 1;
    }

    public static int visit(int n) {
        return isWatched ? point() : n;
    }

    public static class Round0000 implements IntUnaryOperator {
        int inner(int n) {
            return hook.applyAsInt(n) + visit(n);
        }

        synchronized int locked(int n) {
            return inner(n) + 1;
        }

        int thrower(int n) {
            if (n % 64 == 0) throw new IllegalStateException();
            return n;
        }

        public int applyAsInt(int n) {
            try {
                return n % 2 == 0 ? thrower(n) + inner(n) : locked(n);
            } catch (IllegalStateException e) {
                return visit(n);
            }
        }
    }

    static class Loader extends ClassLoader {
        IntUnaryOperator load(String template, int round) throws Exception {
            String name = String.format("Round%04d", round);
            byte[] bytes = template.replace("Round0000", name).getBytes(StandardCharsets.ISO_8859_1);
            Class<?> loaded = defineClass("Points$" + name, bytes, 0, bytes.length);
            return (IntUnaryOperator) loaded.getConstructor().newInstance();
        }
    }

    static void runRound(IntUnaryOperator round) throws Exception {
        for (int pass = 0; pass < 3; pass++) {
            isWatched = true;
            for (int n = 0; n < 3; n++) sink = round.applyAsInt(n);
            isWatched = false;
            for (int n = 0; n < 1500; n++) sink = round.applyAsInt(n) + new int[n].length;
        }
        // A receiver that compiled code has not seen, and a call through the VM.
        IntUnaryOperator plain = hook;
        hook = round.hashCode() % 2 == 0 ? Points::visit : n -> visit(n) + 1;
        isWatched = true;
        round.getClass().getMethod("applyAsInt", int.class).invoke(round, 1);
        hook = plain;
    }

    public static void main(String[] arguments) throws Exception {
        String template;
        try (InputStream in = Points.class.getResourceAsStream("Points$Round0000.class")) {
            template = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        hook = n -> n;
        for (int round = 1; round <= Integer.parseInt(arguments[0]); round++) {
            runRound(new Loader().load(template, round));
            System.gc();
        }
        System.out.print(out);
        System.out.println("unloaded " + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
}
