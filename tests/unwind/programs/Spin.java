/** Spends its time in compiled code that keeps no frame pointer, under the interpreter. */
public class Spin {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < 100; i++)
            fib(30);
    }
}
