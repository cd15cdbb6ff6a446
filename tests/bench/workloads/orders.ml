(* The workload of tests/bench/builds.py, for OCaml. It prints its count of minor collections. *)
type order = { mutable items : item list }
and item = { order : order; name : string }

let live = 20_000 and items = 8 and keep_every = 16

let make number =
  let order = { items = [] } in
  order.items <- List.init items (fun i -> { order; name = String.make (1 + (number + i) land 7) 'x' });
  order

let () =
  let batch = int_of_string Sys.argv.(1) and cache = Array.init live make and made = ref 0 in
  try
    while true do
      ignore (input_char stdin);
      for n = !made to !made + batch - 1 do
        cache.(if n mod keep_every = 0 then n / keep_every mod live else 0) <- make n
      done;
      made := !made + batch;
      Printf.printf "%d\n%!" (Gc.quick_stat ()).minor_collections
    done
  with End_of_file -> ()
