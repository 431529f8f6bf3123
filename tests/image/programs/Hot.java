// Spends its time in one compiled method, and prints its pid.
public class Hot {
	static int sink;

	static void spin() {
		for (int i = 0; i < 1000000; i++)
			sink = sink * 3 + i / (sink | 1);
	}

	public static void main(String[] arguments) {
		for (int i = 0; i < 100; i++)
			spin();
		System.out.println(ProcessHandle.current().pid());
	}
}
