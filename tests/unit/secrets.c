#include "base/secrets.h"

#include "unit/example.h"

TestSuite(masking, .fini = example_release);

Test(masking, hides_the_values_of_secret_names_and_nothing_else)
{
    static const char *const cases[][2] = {
        {"app --password=x -v", "app --password=*** -v"},
        {"app --db-password x -v", "app --db-password *** -v"},
        {"app --token --verbose", "app --token --verbose"},
        {"PGPASSWORD=x AWS_SECRET_ACCESS_KEY=y/z app",
         "PGPASSWORD=*** AWS_SECRET_ACCESS_KEY=*** app"},
        {"TOKEN='a b' SECRET=\"c \\\" d\" PASS=e\\ f app", "TOKEN=*** SECRET=*** PASS=*** app"},
        {"java -Djavax.net.ssl.keyStorePassword=x -DapiKey=y Main",
         "java -Djavax.net.ssl.keyStorePassword=*** -DapiKey=*** Main"},
        {"erl -setcookie x -name n", "erl -setcookie *** -name n"},
        {"app --set=db.password=x", "app --set=db.password=***"},
        {"app postgres://u:x@h/db", "app postgres://u:***@h/db"},
        {"app redis://:p@ss/w@h:6379/0", "app redis://:***@h:6379/0"},
        {"app amqp://a:x@one,amqp://b:y@two", "app amqp://a:***@one,amqp://b:***@two"},
        {"git https://ghp_0123456789abcdefghijklmn@host/r", "git https://***@host/r"},
        {"app jdbc:mysql://h/db?user=u&password=x&ssl=1",
         "app jdbc:mysql://h/db?user=u&password=***&ssl=1"},
        {"app 'Server=h;Pwd=a b;Pooling=true'", "app 'Server=h;Pwd=***;Pooling=true'"},
        {"app --dsn=root:x@tcp(h:3306)/db", "app --dsn=root:***@tcp(h:3306)/db"},
        {"app {\"user\":\"u\",\"password\": \"a, b\",\"n\":1}",
         "app {\"user\":\"u\",\"password\": ***,\"n\":1}"},
        {"curl -H 'Authorization: Bearer x' h", "curl -H 'Authorization: ***' h"},
    };
    static const char *const harmless[] = {
        "java -Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -jar shop.jar",
        "app --password-file=/run/p --tokenizer=gpt --max-tokens=5 --author=me --keyspace k "
        "--passes 3",
        "psql --no-password shop postgres://u@h/db http://h:8080/a@b http://[::1]:80/x@y",
        "python3 token.py secrets/key.pem",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect_str_eq(secrets_mask(&example.arena, cases[i][0]), cases[i][1]);
        cr_expect_str_eq(secrets_mask(&example.arena, cases[i][1]), cases[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        cr_expect_str_eq(secrets_mask(&example.arena, harmless[i]), harmless[i]);
}

#define MASKED(arguments) secrets_mask_arguments(&example.arena, arguments, sizeof(arguments))

Test(masking, an_argument_is_one_value_unless_it_is_a_shells_line_or_a_title)
{
    cr_assert_str_eq(MASKED("app\0--password=a b'c\0--secret\0d \"e\0last"),
                     "app --password=*** --secret *** last");
    cr_assert_str_eq(MASKED("sh\0-c\0TOKEN=x app --key y z"), "sh -c TOKEN=*** app --key *** z");
    cr_assert_str_eq(MASKED("worker --token=x [idle]\0\0\0"), "worker --token=*** [idle]");
    cr_assert_str_eq(MASKED("app\0--password"), "app --password");
}
