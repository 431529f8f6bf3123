import java.util.Arrays;

/** Sorts by a computed score, some 20 frames deep, and prints the time of a round. */
public class Ranker {
    static int score(int value, int depth) {
        return (depth > 0 ? score(value * 31 + 7, depth - 1) : value) % 1009;
    }

    static Integer[] rank(int depth) {
        if (depth > 0) return rank(depth - 1);
        Integer[] values = new Integer[2000];
        Arrays.setAll(values, i -> i);
        Arrays.sort(values, (a, b) -> score(a, 6) - score(b, 6));
        return values;
    }

    static double timeRounds(double seconds) {
        long start = System.nanoTime();
        int rounds = 0;
        for (; System.nanoTime() - start < 1e9 * seconds; rounds++) rank(12);
        return (System.nanoTime() - start) / 1e6 / rounds;
    }

    public static void main(String[] arguments) {
        timeRounds(0.6);
        System.out.println("ms a round: " + timeRounds(1));
    }
}
