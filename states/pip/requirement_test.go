package pip

import "testing"

func TestRequirementsAgainstWhatIsInstalled(t *testing.T) {
	installed := releases{"my-pkg": {Version: "1.10.0"}, "early": {Version: "2.0rc1"}, "built": {Version: "3.1+cpu"}}
	for text, want := range map[string]bool{
		"My_Pkg": true, "my.pkg[extra] == 1.10": true, "my-pkg>=1.9,<2": true, "my-pkg~=1.4": true, "my-pkg==1.*": true,
		"my-pkg~=1.4.0": false, "my-pkg!=1.10": false, "my-pkg>1.10": false, "my-pkg==1.1.*": false, "my-pkg>=1.10.post1": false,
		"early>=2.0": false, "early>2.0b3": true, "built==3.1": true, "other": false,
		"git+https://example.com/r.git#egg=my-pkg": true, "/srv/my_pkg-1.9-py3-none-any.whl": false,
	} {
		if got := parseRequirement(text).metBy(installed); got != want {
			t.Errorf("%s: met is %t", text, got)
		}
	}
}

func TestOnlyPipCanJudgeSomeRequirements(t *testing.T) {
	all := parseRequirements("\ufeff--index-url x\r\n# note\r\na==1 \\\r\n  --hash=sha256:00\r\n-r more.txt\r\nb; python_version < '3'\r\n./here")
	if len(all) != 4 || all[0].project != "a" || all[1].project+all[2].project+all[3].project != "" {
		t.Errorf("got %+v", all)
	}
}
