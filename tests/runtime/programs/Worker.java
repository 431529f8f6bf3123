// usage: java Worker ROUNDS
// Computes, faults on null and compresses, while another thread sleeps. A file "stop" ends it early.
import java.io.File;
import java.util.zip.Deflater;

public class Worker {
    static final byte[] data = new byte[50_000], packed = new byte[60_000];
    static volatile int earlyWakings;

    static class Mixer {
        static int mix(int x, int rounds) {
            for (long i = 0; i < rounds; i++) x = x * 31 ^ x >>> 7; // the hot line
            return x;
        }
    }

    static int compute(int x) {
        return Mixer.mix(x, 20_000);
    }

    static int fault(int[] array) {
        try {
            return array.length;
        } catch (NullPointerException e) {
            return 1;
        }
    }

    static int pack() {
        Deflater deflater = new Deflater();
        deflater.setInput(data);
        deflater.finish();
        int size = deflater.deflate(packed);
        deflater.end();
        return size;
    }

    static void nap() {
        try {
            for (;;) {
                long start = System.nanoTime();
                Thread.sleep(40);
                if (System.nanoTime() - start < 39_000_000) earlyWakings++;
            }
        } catch (InterruptedException e) {
            return;
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread napper = new Thread(Worker::nap);
        int sum = 1;
        napper.start();
        for (int i = 0; i < data.length; i++) data[i] = (byte) (i * i % 251);
        new File("started").createNewFile();
        for (int round = Integer.parseInt(arguments[0]); round > 0 && !new File("stop").exists(); round--) {
            for (int i = 0; i < 100; i++) sum = compute(sum) + fault(i > 0 ? new int[i] : null);
            sum += pack();
        }
        napper.interrupt();
        napper.join();
        System.out.println("sum " + sum + ", woken early " + earlyWakings);
        System.exit(7);
    }
}
