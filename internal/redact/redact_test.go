package redact

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// In these inputs, the text between « and » is the secret.
func checkMarkedSecrets(t *testing.T, redact func(string) string, inputs ...string) {
	t.Helper()
	for _, marked := range inputs {
		var input, expected strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
			if input.WriteString(part); i%2 == 1 {
				part = Placeholder
			}
			expected.WriteString(part)
		}
		if actual := redact(input.String()); actual != expected.String() {
			t.Errorf("%s\n  actual:   %s\n  expected: %s", &input, actual, &expected)
		} else if again := redact(actual); again != actual {
			t.Errorf("a second pass changes %s to %s", actual, again)
		}
	}
}

func TestTextRedactsSecretsInContext(t *testing.T) {
	checkMarkedSecrets(t, Text,
		"postgres://etl:«p@ss»@db/dw", "mysql://db/dw?ssl-mode=required&password=«abc»&x=1", "sc://db:1/;use_ssl=true;token=«abc»;user_id=u",
		"sc://db/;TOKEN=«abc»", "https://h/v1?api_key=«abc»", "'DSN=shop;PWD=«abc»;'", "'Server=h;Password=«{a;b}»'", "'host=db user=u password=«abc»'",
		"ALTER ROLE a PASSWORD '«it''s»' VALID", "ALTER LOGIN a WITH PASSWORD = N'«abc»'", `CONNECT TO a identified by «"b c"» USING d`,
		"EXEC (N'ALTER LOGIN a WITH PASSWORD = ''«abc»''')", "CREATE USER a IDENTIFIED WITH plugin BY «'abc'»",
		"sqlplus -s scott/«tiger»@ORCL @x.sql", "sqlplus scott/«tiger»", "connect scott/«tiger»@ORCL", "SELECT 'scott/«tiger»@ORCL'",
		"jdbc:oracle:thin:scott/«tiger»@h:1521:x", "PGPASSWORD=«abc»", "Authorization: Bearer «a.b.c»")
}

func TestTextKeepsUnrelatedText(t *testing.T) {
	checkMarkedSecrets(t, Text,
		"SET PASSWORD = src.PASSWORD", "SET PASSWORD=src.PASSWORD", "WHERE PWD = '' OR A = 'b'", "WHERE pwd = 'Y' AND a = 'b'",
		"'Enter password ' || name || '!'", "CONCAT('password=', p, ';')", "'https://h/?token=' || t || '&x=1'", "http://h:8080/users/@me",
		"SALES/wf_main@backup committed", "rejects/SALES.m@v1/T.csv", "postgres://etl@db:5432/dw", "'a;key=1;primary_key=2'", "sqlplus scott/$$PWD@ORCL",
		"pass --param '$$API_PASSWORD=VALUE', or --param-file")
}

func TestCommandRedactsClientConventions(t *testing.T) {
	checkMarkedSecrets(t, Command,
		"PGPASSWORD=«abc» psql -h db", "export DB_PASS=«'a b'»; run", "tool --password «abc» --user u", "tool --client-secret=«abc»",
		"$BIN/load.sh scott/«tiger»@ORCL x", "sqlldr control=x userid=scott/«tiger»", "exp scott/«tiger» file=x", "sqlplus -S <<E\nconn scott/«tiger»\nE",
		"mysql -u root -p«abc» -P 3306 dw", "sqlcmd -S h -U sa -P «abc» -i x.sql", "sshpass -p «abc» sftp h", "sshpass -p«abc» ssh -p 22 h",
		"pmcmd startworkflow -u admin -p «abc» -paramfile x wf", "pmcmd startworkflow -pv PM_PASS wf", "pmrep connect -n admin -x «abc»",
		"curl -u me:«abc» https://h", `curl -u "me:«a b»" h`, "lftp -u me,«abc» h", `curl -H "X-Api-Key: «abc»" h`, `curl -d '{"password": «"abc"}»' h`,
		"ftp -n h <<E\nuser me «abc»\nput x\nE", "bteq <<E\n.logon td/me,«abc»;\nE", "db2 connect to dw user me using «abc»",
		"mkdir -p out/a && cp -p a/b c/d", "date -u +%Y", "PGPASSWORD=$$DB_PASSWORD psql", "tool --password-file /etc/x --key a", "scp a.csv me@h:/in/")
}

func TestSecretNames(t *testing.T) {
	for _, name := range strings.Fields("$$API_PASSWORD $$dbPassword $ParamPwd $$PWD2 $$PASSWORD_PROD $$DB_PASS $$AUTH_TOKEN $$SECRET_KEY $$APIKEY PGPASSWORD") {
		if !IsSecretName(name) {
			t.Errorf("%s is not recognised", name)
		}
	}
	for _, name := range strings.Fields("$$PASSWORD_FILE $$TOKEN_COUNT $$FIRST_PASS $$PASS_MARK $$BYPASS $$PASSENGER $$SECRETARY $$LAST_KEY $$REGION") {
		if IsSecretName(name) {
			t.Errorf("%s is classified as a secret", name)
		}
	}
}

func TestKnownValuesAreRedactedAccordingToLength(t *testing.T) {
	redactor := new(Redactor)
	for _, secret := range []string{"1", "from", "hunter", "c0rrect-horse", `it's\long1`} {
		redactor.AddSecret(secret)
	}
	redactor.AddCommand("load.sh hr/hr@ORCL")
	checkMarkedSecrets(t, redactor.Text,
		"SELECT 1, '«1»', 't1' from t1", "«hunter», hunters, m_hunter", "x«c0rrect-horse»x «C0RRECT-HORSE»", `'«it''s\long1»' '«it''s\\long1»'`,
		"a = '«c0rrect»...", "...«horse»' AND", "hr/«hr»@ORCL reads hr.t")
}

func TestJSONStaysValidForRandomSecrets(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`ab1"\'{}:, <é`)
	for range 500 {
		secret := "s"
		for range 6 + random.IntN(8) {
			secret += string(alphabet[random.IntN(len(alphabet))])
		}
		secret += "9"
		redactor := new(Redactor)
		redactor.AddSecret(secret)
		redactor.AddSecret("1234567")
		document, err := json.MarshalIndent(map[string]any{"1234567": 1234567, "list": []string{"x " + secret, strconv.Quote(secret)}}, "", " ")
		if err != nil {
			t.Fatal(err)
		}
		expected := "{\n \"1234567\": 1234567,\n \"list\": [\n  \"x ***\",\n  \"\\\"***\\\"\"\n ]\n}"
		if actual := string(redactor.Output(document)); actual != expected {
			t.Fatalf("secret %q: %s", secret, actual)
		}
	}
}

func TestLineWriterRedactsAcrossWrites(t *testing.T) {
	redactor := new(Redactor)
	redactor.AddSecret("hunter22")
	var destination strings.Builder
	writer := redactor.NewLineWriter(&destination)
	for _, b := range []byte("a hunter22\nb hunter22") {
		if _, err := writer.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Flush(); err != nil || destination.String() != "a ***\nb ***" {
		t.Errorf("output %q, error %v", &destination, err)
	}
}

func FuzzOutputKeepsJSONValid(f *testing.F) {
	f.Add(`sqlplus a/"b"@c; PWD=x\`, `b"@c`)
	f.Fuzz(func(t *testing.T, text, secret string) {
		redactor := new(Redactor)
		redactor.AddSecret(secret)
		redactor.AddCommand(text)
		document, _ := json.Marshal(map[string]string{"text": text}) // a map of strings always encodes
		if redacted := redactor.Output(document); !json.Valid(redacted) {
			t.Errorf("invalid JSON: %s", redacted)
		}
	})
}

func TestSecretAfterHarmlessKeywords(t *testing.T) {
	const harmless = "SELECT pass_key, connect_time, performance, password_age, a@b FROM t; "
	for text, expected := range map[string]string{
		"'api_key=hunter22'":            "'api_key=***'",
		"PASSWORD\n  'hunter22'":        "PASSWORD\n  '***'",
		"connect scott/hunter22@orcl":   "connect scott/***@orcl",
		"sqlplus.exe scott/hunter22@db": "sqlplus.exe scott/***@db",
		"'scott/hunter22@//db:1521/x'":  "'scott/***@//db:1521/x'",
	} {
		if actual := Text(harmless + text); actual != harmless+expected {
			t.Errorf("got %q, expected %q", actual, harmless+expected)
		}
	}
}
