package value

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// describe lists a text's figures as AMOUNT UNIT, with a question mark for one that has no amount.
func describe(text string) string {
	var all []string
	for _, f := range Figures(text) {
		amount := "?"
		if f.Amount != nil {
			amount = decimal(f.Amount)
		}
		all = append(all, strings.TrimSpace(amount+" "+f.Unit))
	}
	return strings.Join(all, "; ")
}

func checkFigures(t *testing.T, cases [][2]string) {
	t.Helper()
	t.Parallel()
	for _, c := range cases {
		if got := describe(c[0]); got != c[1] {
			t.Errorf("%q reads as %q, want %q", c[0], got, c[1])
		}
	}
}

func TestScales(t *testing.T) {
	checkFigures(t, [][2]string{
		{"$5k per month", "5000 $"},
		{"$5 K", "5000 $"},
		{"5 k€", "5000 EUR"},
		{"1.5K stars, 10k+ forks", "1500; 10000"},
		{"$40 million", "40000000 $"},
		{"$40\nmillion", "40000000 $"},
		{"$40\nMillions of people agree", "40 $"},
		{"$40\nMillion", "? $"},
		{"a $40-million round", "40000000 $"},
		{"40+ million", "40000000"},
		{"$5m, £5 m, $5M", "5000000 $; 5000000 GBP; 5000000 $"},
		{"$5MM, $5mm, €5mn, $5 MN", "5000000 $; 5000000 $; 5000000 EUR; 5000000 $"},
		{"$5Bil, $5BB, $5 Tn", "5000000000 $; 5000000000 $; 5000000000000 $"},
		{"$5  million, $5* million, $5 **million**", "5000000 $; 5000000 $; 5000000 $"},
		{"$5 \n million", "5000000 $"},
		{"$5\n\nmillion", "5 $"},
		{"5 juta, 5 triệu, 5 مليون, 5 लाख, 5 tis. Kč", "5000000; 5000000; 5000000; 500000; 5000 CZK"},
		{"5 milionů Kč, 5 miljoonaa, 5 miliard, 5 миллиардов", "? CZK; ?; ?; ?"},
		{"5 milliseconds, 5 miles, 5 military bases, 5 billing cycles", "5 millisecond; 5 mile; 5; 5"},
		{"Llama-2-7B", "2; 7000000000"},
		{"$2bn, $2B, $2b, 2 bn", "2000000000 $; 2000000000 $; 2000000000 $; 2000000000"},
		{"$1.5T", "1500000000000 $"},
		{"5M rows", "5000000"},
		{"5m", "?"},
		{"5 m", "?"},
		{"300 K", "?"},
		{"5 MB, 5MB, 5 min, 5 ms", "5 mb; 5 mb; 5 minute; 5 millisecond"},
		{"5 km, 5kg, 5mm, 5 m², 5T", "5 km; 5 kg; 5; 5; 5"},
		{"$5/m, $5 mo", "5 $; 5 $"},
		{"10 M&A deals, a $10 T-shirt, 5 K-12 schools", "10; 10 $; 5; 12"},
		{"$5kPer month", "? $"},
		{"1,5 Mio. Euro", "1500000 EUR"},
		{"2 Mrd. €", "2000000000 EUR"},
		{"50 TEUR, 5 MSEK", "50000 EUR; 5000000 SEK"},
		{"2 milliards d'euros", "2000000000 EUR"},
		{"5 millones de dólares", "5000000 $"},
		{"3 mil millones", "3000000000"},
		{"hasta 5 mil usuarios", "5000 user"},
		{"raised $5 mil", "? $"},
		{"eine Billion ist das", "?"},
		{"₹5 lakh, Rs. 2 crore, ₹5L, ₹2 Cr", "500000 INR; 20000000 INR; 500000 INR; 20000000 INR"},
		{"5 hundred thousand", "500000"},
		{"2 million 500 thousand", "2500000"},
		{"2 dozen", "24"},
		{"$3 per million tokens, $3 / MTok", "3 $; 1000000; 3 $; 1000000"},
		{"millions of rows", ""},
		{"Revenue (in millions)\t$40\t12%\nPrice\t$5", "40000000 $; 12 %; 5 $"},
		{"Revenue ($M)\t40", "40000000"},
	})
}

func TestEastAsianNumerals(t *testing.T) {
	checkFigures(t, [][2]string{
		{"３万円", "30000 JPY"},
		{"3.5 万", "35000"},
		{"1万5000円", "15000 JPY"},
		{"1万5千", "15000"},
		{"1億2,000万円", "120000000 JPY"},
		{"2万亿元", "2000000000000 CNY"},
		{"5百万", "5000000"},
		{"100多万", "1000000"},
		{"三十日間", "30 day"},
		{"一百零五", "105"},
		{"1万5", "?"},
		{"3-5万元", "30000 CNY; 50000 CNY"},
		{"百分之五", "5 %"},
		{"5만원", "50000 KRW"},
		{"1억 2천만 원", "120000000 KRW"},
		{"共5，20个", "5; 20"},
		{"１，２００円", "1200 JPY"},
		{"١٤", "14"},
	})
}

func TestSeparators(t *testing.T) {
	checkFigures(t, [][2]string{
		{"$1 500", "1500 $"},
		{"$1\u00a0500, $1\u2009500, $1\u202f500", "1500 $; 1500 $; 1500 $"},
		{"1 234 567,89 €", "1234567.89 EUR"},
		{"1 500GB", "1500 gb"},
		{"CHF 1'500.50, CHF 1’500.-", "1500.5 CHF; 1500 CHF"},
		{"1_000", "1000"},
		{"₹1,50,000 and ₹12,34,567.50", "150000 INR; 1234567.5 INR"},
		{"1,234,567.89", "1234567.89"},
		{"1.234.567,89", "1234567.89"},
		{"12,99 €, 12€99, 12,- €", "12.99 EUR; 12.99 EUR; 12 EUR"},
		{"5\t100", "5; 100"},
		{"5 1000", "5; 1000"},
		{"24/7 365 days", "24; 7; 365 day"},
		{"Tier 2 500 users", "? user"},
		{"$5 100,000 calls", "? $"},
		{"1,2,3", "?"},
		{"4.2.1", "?"},
		{"0.125, 0,125", "0.125; 0.125"},
		{"$.99 or .5%", "0.99 $; 0.5 %"},
		{"No.5", "5"},
		{"It was 79€.59€ is the price now", "79 EUR; 59 EUR"},
		{"$20,0006", "? $"},
		{"$12 .99", "12.99 $"},
		{"12345678901234567890123", "12345678901234567890123"},
	})
}

func TestOneSeparatorBeforeThreeDigits(t *testing.T) {
	checkFigures(t, [][2]string{
		{"1,500", "1500"},
		{"Bis zu 1.299 Nutzer", "1299 user"},
		{"1.299 €", "1299 EUR"},
		{"Up to 10.000 users", "10000 user"},
		{"$1.299 per hour", "1.299 $"},
		{"$0.125 or $1.500", "0.125 $; 1.5 $"},
		{"desde $1.500 por mes", "1500 $"},
		{"$1.500", "? $"},
		{"€1.299 for the year", "? EUR"},
		{"1.234", "?"},
		{"It weighs 1.234 kg with the case", "1.234 kg"},
		{"nur 1,299 € für die Stunde", "? EUR"},
		{"99.995%, 99,995 %", "99.995 %; 99.995 %"},
	})
}

func TestSignsAndRanges(t *testing.T) {
	checkFigures(t, [][2]string{
		{"-40 °C", "-40"},
		{"growth of −5%", "-5 %"},
		{"-$5, $-5, (-5), minus 5", "-5 $; -5 $; -5; -5"},
		{"loss –5", "?"},
		{"Pro - $5, Pro—$5, Pro-5, UTC-5", "5 $; 5 $; 5; 5"},
		{"5-10, 5 - 10, 5 -10, 5–10", "5; 10; 5; 10; 5; 10; 5; 10"},
		{"5\t-10", "5; -10"},
		{"$5-10 million", "5000000 $; 10000000 $"},
		{"$5 to $10 million", "5000000 $; 10000000 $"},
		{"between 5 and 10 million", "5000000; 10000000"},
		{"five to ten million", "5000000; 10000000"},
		{"$50-100k", "50000 $; 100000 $"},
		{"500-2k", "500; 2000"},
		{"$500k-$2M", "500000 $; 2000000 $"},
		{"1-10k contacts", "?; 10000"},
		{"$5 to $10k", "? $; 10000 $"},
		{"5, 10 or 20 million", "?; ?; 20000000"},
		{"$9 - 10k emails, $9/10k emails", "9 $; 10000; 9 $; 10000"},
		{"$5 - 10 users", "5 $; 10 user"},
		{"5-10 GB, 5–10 €, 5 to 10%", "5 gb; 10 gb; 5 EUR; 10 EUR; 5 %; 10 %"},
	})
}

func TestExponentsAndFractions(t *testing.T) {
	checkFigures(t, [][2]string{
		{"1e6, 1.5E-3, 10^6, 10⁶", "1000000; 0.0015; 1000000; 1000000"},
		{"2⁴⁸, 2^48", "281474976710656; 281474976710656"},
		{"1.5×10^6, 5 x 10⁻³", "1500000; 0.005"},
		{"1e999999", "?"},
		{"$24⁹⁹", "24.99 $"},
		{"$24¹", "24 $"},
		{"500² seats", "? user"},
		{"seats¹", ""},
		{"1/2 GB, ½, 1½, 1 1/2, 2/3", "0.5 gb; 0.5; 1.5; 1.5; 2/3"},
		{"24/7, 4/5, 1/2/5", "24; 7; 4; 5; 1; 2; 5"},
		{"$1/4 hours", "1 $; 4 hour"},
		{"2 and a half million", "2500000"},
	})
}

func TestCentsAndCurrencies(t *testing.T) {
	checkFigures(t, [][2]string{
		{"50¢, 50 cents, 20p", "0.5 $; 0.5 $; 0.2 GBP"},
		{"5 € or 50 cents", "5 EUR; 0.5 EUR"},
		{"5 dollars and 50 cents", "5.5 $"},
		{"50 per cent", "50 %"},
		{"1080p at 5 p.m.", "1080; 5"},
		{"$12 CAD, US$12, USD12, 12USD", "12 CAD; 12 USD; 12 USD; 12 USD"},
		{"5 $12", "5; 12 $"},
		{"5 € 10 €", "5 EUR; 10 EUR"},
		{"in 2026 € 12", "2026; 12 EUR"},
	})
}

func TestNumberWords(t *testing.T) {
	checkFigures(t, [][2]string{
		{"Twenty-five", "25"},
		{"one million", "1000000"},
		{"a hundred and five", "105"},
		{"two hundred fifty thousand", "250000"},
		{"two thousand five hundred and six dollars", "2506 $"},
		{"between one hundred and two hundred", "100; 200"},
		{"half a million, a quarter of a million, a dozen", "500000; 250000; 12"},
		{"one and a half, two point five, two thirds", "1.5; 2.5; 2/3"},
		{"one third-party app", "1"},
		{"a million and a half", "?"},
		{"nine ninety-nine", "?; ?"},
		{"thirty (30) days, a one (1)-year term", "30 day; 30 day; 1 year; 1 year"},
		{"thirty (60) days", "? day; ? day"},
		{"Five Thousand and 50/100 Dollars, ten and no/100 dollars", "5000.5 $; 10 $"},
		{"zwei Millionen", "2000000"},
		{"deux cents, vingt-deux", ""},
		{"a month, often, someone", ""},
	})
}

func TestDates(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"February 17th, 2026", "2026-02-17", ""},
		{"this 1ST DAY OF MARCH, 2026", "2026-03-01", ""},
		{"17. März 2026", "2026-03-17", ""},
		{"2026年2月17日", "2026-02-17", ""},
		{"2026-02-17T10:30:00Z", "2026-02-17", ""},
		{"17.02.2026", "2026-02-17", ""},
		{"03/04/2026", "2026-03-04 or 2026-04-03", ""},
		{"04/04/2026", "2026-04-04", ""},
		{"2026-02-30", "2026-02", "30"},
		{"Up to 5 may join", "", "5"},
		{"$12.10 March 2026", "2026-03", "12.1 $"},
		{"In March 5 million joined", "", "5000000"},
		{"$5 June", "", "5 $"},
	} {
		var dates []string
		for _, d := range Read(c[0]).Dates {
			dates = append(dates, d.String())
		}
		if got := strings.Join(dates, "; "); got != c[1] || describe(c[0]) != c[2] {
			t.Errorf("%q has the dates %q and the figures %q", c[0], got, describe(c[0]))
		}
	}
}

func TestTimestamp(t *testing.T) {
	t.Parallel()
	day := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for want, fields := range map[time.Time][]string{
		day.Add(9*time.Hour + 30*time.Minute): {
			"2026-01-05T09:30:00.000Z", "2026-01-05T10:30+01:00", "2026-01-05T09:30:00", " 2026-01-05 09:30:00 UTC\n",
			"Mon, 05 Jan 2026 09:30:00 GMT", "Monday, 5 Jan 2026 01:30 PST", "5 Jan 26 18:30:00 +0900",
		},
		day: {
			"2026-01-05", "January 5, 2026", "5 Jan 2026", "2026/1/5", "2026年1月5日", "2026-01-05 morning",
			"2026-01-05T09:30:00+24:00",
		},
		{}: {"", "01/05/2026", "2026", "January 2026", "3 days ago"},
	} {
		for _, field := range fields {
			if got := Timestamp(field); !got.Equal(want) {
				t.Errorf("%q reads as %s, want %s", field, got, want)
			}
		}
	}
}

// spell writes a number of hundredths in one of many ways that all mean it.
func spell(random *rand.Rand, hundredths int64) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	amount := big.NewRat(hundredths, 100)
	scaled := func(factor int64) string {
		digits := decimal(new(big.Rat).Quo(amount, big.NewRat(factor, 1)))
		if grouped.MatchString(digits) {
			digits += "0"
		}
		return digits
	}
	switch random.IntN(7) {
	case 0:
		return scaled(1e3) + pick("k", "K", " thousand", " Tsd.")
	case 1:
		return scaled(1e6) + pick("M", "m", "MM", " million", " Mio.", " millones", "e6", "×10⁶")
	case 2:
		return scaled(1e5) + " lakh"
	case 3:
		return scaled(1e4) + "万"
	}
	marks := [][2]string{{"", "."}, {",", "."}, {".", ","}, {" ", ","}, {"\u00a0", "."}, {"\u202f", ","}, {"'", "."}}
	mark := marks[random.IntN(len(marks))]
	whole := strconv.FormatInt(hundredths/100, 10)
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + mark[0] + whole[at:]
	}
	return fmt.Sprintf("%s%s%02d", whole, mark[1], hundredths%100)
}

func TestEverySpellingReadsAsItsAmountAndNoCutSplitsIt(t *testing.T) {
	t.Parallel()
	const before = "The plan costs "
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		hundredths := 1 + random.Int64N(int64(1)<<random.IntN(40))
		price := "$" + spell(random, hundredths)
		text := before + price + " per month"
		figures := Figures(text)
		if len(figures) != 1 || figures[0].Amount == nil || figures[0].Amount.Cmp(big.NewRat(hundredths, 100)) != 0 {
			t.Fatalf("%q reads as %s, want %d hundredths", text, describe(text), hundredths)
		}
		cut := len(before) + 1 + random.IntN(len(price)-1)
		if start, end := Widen(text, cut, cut); text[start:end] != price || Prefix(text, cut) != before {
			t.Fatalf("a cut at %d of %q widens to %q, and leaves %q", cut, text, text[start:end], Prefix(text, cut))
		}
		typed := Parse(aspectOf("PRICE"), text)
		if same, _ := Same(typed, Parse(aspectOf("PRICE"), Format(typed))); !same {
			t.Fatalf("%q changes when written as %q and read back", text, Format(typed))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"$5-10 million, −1 500,50 € or 2⁴⁸ and 1½", "1億2,000万円 百分之五 1억 2천만", "\xff3 May 2026 ½ .99¢ 1e6",
		"two hundred and five thousand per million (in millions) 4.2.1", "2026-01-05T09:30:00+23:00",
		"CA$1.125 per 1,000 emails a month, billed annually", "1,5 Mio. € pro Jahr", "99.995% of 30 days",
		"½ .¢", "5 - million",
	} {
		f.Add(seed, 3)
	}
	f.Fuzz(func(t *testing.T, text string, at int) {
		from := 0
		for _, figure := range Figures(text) {
			if figure.Start < from || figure.End < figure.Start || figure.UnitEnd < figure.End || figure.UnitEnd > len(text) {
				t.Fatalf("a figure after %d spans %d to %d and %d", from, figure.Start, figure.End, figure.UnitEnd)
			}
			if !figure.Equal(figure) {
				t.Errorf("%s differs from itself", figure)
			}
			from = figure.UnitEnd
		}
		at = max(0, min(at, len(text)))
		if start, end := Widen(text, at, at); start > at || end < at || len(Prefix(text, at)) > at {
			t.Errorf("a cut at %d widens to %d and %d", at, start, end)
		}
		for _, row := range Types {
			typed := row.parse(aspectOf("TEXT"), text)
			if same, known := Same(typed, typed); known && (!same || Show(typed).JSON == nil) {
				t.Errorf("the %s %q differs from itself, or cannot be shown", row.Name, Format(typed))
			}
		}
		checkReadsBack(t, Parse(aspectOf("PRICE"), text), aspectOf("PRICE"))
		checkReadsBack(t, Parse(aspectOf("NUMBER"), text), aspectOf("NUMBER"))
		if _, err := Timestamp(text).MarshalJSON(); err != nil {
			t.Errorf("its time cannot be stored: %v", err)
		}
		if dates := Read(text).Dates; len(dates) > 0 && !strings.Contains(Undated(text), "·") {
			t.Errorf("the dates %v are left in %q", dates, Undated(text))
		}
	})
}

// checkReadsBack fails if a typed value, once it is written, reads as another amount or currency.
func checkReadsBack(t *testing.T, v *forayv1.TypedValue, aspect *forayv1.Aspect) {
	t.Helper()
	if v == nil {
		return
	}
	back := Parse(aspect, Format(v))
	if back == nil && aspect.Type == forayv1.AspectType_ASPECT_TYPE_NUMBER {
		return // its unit may make the reader unsure
	}
	sameCurrency := back.GetPrice().GetCurrency() == v.GetPrice().GetCurrency()
	if back == nil || !sameCurrency || Show(back).Quantity.Amount != Show(v).Quantity.Amount {
		t.Errorf("%v is written as %q, which reads as %v", v, Format(v), back)
	}
}
