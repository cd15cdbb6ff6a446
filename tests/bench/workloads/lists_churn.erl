% A workload of tests/bench/builds.py that collects some 400,000 times a second.
-module(lists_churn).
-export([main/1]).

main([Batch]) -> serve(list_to_integer(Batch)).

serve(Batch) ->
    case io:get_chars("", 1) of
        eof -> halt();
        _ ->
            churn(Batch),
            io:format("~p~n", [element(1, erlang:statistics(garbage_collection))]),
            serve(Batch)
    end.

churn(0) -> ok;
churn(N) -> put(N rem 4, lists:seq(1, 100)), churn(N - 1).
