package view

import (
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/streambuild/stb/core"
)

// Tests is what `stb test` found.
type Tests struct{ *core.TestReport }

func (v Tests) document() any { return v.TestReport }

func (v Tests) write(p *page) {
	if len(v.Tests) == 0 {
		p.line(plain("The project has no test."))
		return
	}
	passed := 0
	for _, test := range v.Tests {
		if test.Status == core.TestPassed {
			passed++
			p.line(good("  passed  "), plain(test.Name), faint(" ("+duration(test.Seconds)+")"))
			continue
		}
		p.line(bad(fmt.Sprintf("  %-8s", test.Status)), plain(test.Name), faint(" ("+test.Location.String()+")"))
		p.testFailure(auditIndent, test)
	}
	p.heading(fmt.Sprintf("%d passed, %d failed.", passed, len(v.Tests)-passed))
}

func diffTitle(diff core.TestDiff) string {
	if diff.Kind == core.DiffBatching {
		return diff.Model + " depends on how its rows are batched, so it would differ live and in replay (- in one block, + one row a block)"
	}
	return diff.Model + " holds other rows than expected (- expected, + found)"
}

// shownDiffRows is how many rows of each side of a diff people are shown.
const shownDiffRows = 20

func (p *page) testFailure(indent string, test core.TestResult) {
	p.block(indent, plain, test.Error)
	for _, diff := range test.Diffs {
		var rows [][]*string
		more := 0
		for i, side := range [][][]*string{diff.Missing, diff.Unexpected} {
			for _, row := range side[:min(len(side), shownDiffRows)] {
				rows = append(rows, slices.Concat([]*string{new("-+"[i : i+1])}, row))
			}
			more += max(0, len(side)-shownDiffRows)
		}
		p.line(plain(indent + diffTitle(diff)))
		p.sample(indent, slices.Concat([]string{""}, diff.Columns), rows)
		if more > 0 {
			p.line(faint(indent + "and " + count(more, "more row")))
		}
	}
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit returns the results in the XML that CI systems read.
func (v Tests) JUnit() ([]byte, error) {
	suite := junitSuite{Name: v.Project, Tests: len(v.Tests)}
	for _, test := range v.Tests {
		c := junitCase{Name: test.Name, Class: v.Project, File: test.Location.File, Line: test.Location.Line, Seconds: fmt.Sprintf("%.3f", test.Seconds)}
		detail := new(page)
		switch detail.testFailure("", test); {
		case test.Error != "":
			c.Error, suite.Errors = &junitProblem{test.Error, detail.text.String()}, suite.Errors+1
		case len(test.Diffs) > 0:
			c.Failure, suite.Failures = &junitProblem{diffTitle(test.Diffs[0]), detail.text.String()}, suite.Failures+1
		}
		suite.Cases = append(suite.Cases, c)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), document, []byte("\n")), err
}
