// The workload of tests/bench/builds.py, for .NET.
using System;

class Item
{
    public Order Order;
    public string Name;
}

class Order
{
    readonly Item[] items = new Item[8];

    public Order(long number)
    {
        for (int i = 0; i < items.Length; i++)
            items[i] = new Item { Order = this, Name = (number + i).ToString() };
    }
}

static class Orders
{
    const int Live = 20000, KeepEvery = 16;

    static void Main(string[] args)
    {
        long batch = long.Parse(args[0]);
        var cache = new Order[Live];
        for (int n = 0; n < Live; n++)
            cache[n] = new Order(n);
        for (long made = 0; Console.In.Read() >= 0; made += batch) {
            for (long n = made; n < made + batch; n++)
                cache[n % KeepEvery != 0 ? 0 : n / KeepEvery % Live] = new Order(n);
            Console.WriteLine(made + batch);
        }
    }
}
