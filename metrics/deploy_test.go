package metrics

import (
	"slices"
	"strings"
	"testing"
)

const deployed = "../deploy/prometheus/"

func TestPromtoolAcceptsTheConfigAndTheRuleCases(t *testing.T) {
	output(t, command(t, "promtool", "check", "config", "--lint-fatal", deployed+"prometheus.yml"))
	output(t, command(t, "promtool", "test", "rules", deployed+"alerts_test.yml"))
}

func TestEveryAlertHasCasesAndARunbookEntry(t *testing.T) {
	rules, cases, runbook := read(t, deployed+"alerts.yml"), read(t, deployed+"alerts_test.yml"), read(t, "../docs/runbook.md")
	alerts := matches(`- alert: (\w+)`, rules)
	if entries := matches(`^## (\w+)$`, runbook); len(alerts) == 0 || !slices.Equal(alerts, entries) {
		t.Errorf("the alerts are %v, and the runbook has %v", alerts, entries)
	}
	firing, silent := matches(`- alertname: (\w+)$`, cases), matches(`alertname: (\w+),.*exp_alerts: \[\]`, cases)
	for _, alert := range alerts {
		if !slices.Contains(firing, alert) || !slices.Contains(silent, alert) {
			t.Errorf("%s needs a case that fires and one that does not", alert)
		}
		if !strings.Contains(rules, "runbook.md#"+strings.ToLower(alert)+"\n") {
			t.Errorf("%s does not link to the runbook", alert)
		}
	}
}

func TestRulesAndReferenceNameTheRealSeries(t *testing.T) {
	series := matches(`^# TYPE (\w+)`, scrape(t, busyNode()))
	for _, used := range matches(`\b(brine_\w+)`, read(t, deployed+"alerts.yml")) {
		if !slices.Contains(series, used) {
			t.Errorf("a rule uses %s, which is not exported", used)
		}
	}
	documented := matches("^\\| `(brine_\\w+)", read(t, "../docs/reference/metrics.md"))
	if slices.Sort(documented); !slices.Equal(series, documented) {
		t.Errorf("exported %v\ndocumented %v", series, documented)
	}
}
