import java.io.IOException;

/** The workload of tests/bench/builds.py, for HotSpot. */
public class Orders {
    static final int LIVE = 20000, ITEMS = 8, KEEP_EVERY = 16;

    record Item(Order order, String name) {}

    static class Order {
        final Item[] items = new Item[ITEMS];

        Order(long number) {
            for (int i = 0; i < ITEMS; i++)
                items[i] = new Item(this, Long.toString(number + i));
        }
    }

    public static void main(String[] args) throws IOException {
        long batch = Long.parseLong(args[0]);
        Order[] cache = new Order[LIVE];
        for (int n = 0; n < LIVE; n++)
            cache[n] = new Order(n);
        for (long made = 0; System.in.read() >= 0; made += batch) {
            for (long n = made; n < made + batch; n++)
                cache[n % KEEP_EVERY != 0 ? 0 : (int) (n / KEEP_EVERY % LIVE)] = new Order(n);
            System.out.println(made + batch);
        }
    }
}
