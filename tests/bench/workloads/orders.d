// The workload of tests/bench/builds.py, for D.
import core.stdc.stdio : EOF, getchar;
import std.conv : to;
import std.stdio : stdout, writeln;

enum live = 20_000, itemCount = 8, keepEvery = 16;

class Item
{
    Order order;
    string name;

    this(Order order, long code)
    {
        this.order = order;
        name = code.to!string;
    }
}

class Order
{
    Item[] items;

    this(long number)
    {
        items = new Item[itemCount];
        foreach (i, ref item; items)
            item = new Item(this, number + i);
    }
}

void main(string[] args)
{
    const batch = args[1].to!long;
    auto cache = new Order[live];
    foreach (n, ref order; cache)
        order = new Order(n);
    for (long made = 0; getchar() != EOF; made += batch)
    {
        foreach (n; made .. made + batch)
            cache[n % keepEvery ? 0 : n / keepEvery % live] = new Order(n);
        writeln(made + batch);
        stdout.flush();
    }
}
