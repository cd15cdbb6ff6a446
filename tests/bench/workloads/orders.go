// The workload of tests/bench/builds.py, for Go.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
)

const live, items, keepEvery = 20000, 8, 16

type item struct {
	order *order
	name  string
}

type order struct{ items []*item }

func newOrder(number int) *order {
	made := &order{make([]*item, items)}
	for i := range made.items {
		made.items[i] = &item{made, strconv.Itoa(number + i)}
	}
	return made
}

func main() {
	batch, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	cache := make([]*order, live)
	for n := range cache {
		cache[n] = newOrder(n)
	}
	for made := 0; ; made += batch {
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			return
		}
		for n := made; n < made+batch; n++ {
			slot := 0
			if n%keepEvery == 0 {
				slot = n / keepEvery % live
			}
			cache[slot] = newOrder(n)
		}
		fmt.Println(made + batch)
	}
}
