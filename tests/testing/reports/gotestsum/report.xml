<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="3" failures="1" errors="0" time="2.684018">
	<testsuite tests="3" failures="1" time="0.004000" name="example.org/flaky" timestamp="2026-12-29T20:24:35Z">
		<properties>
			<property name="go.version" value="go1.26.3 linux/amd64"></property>
		</properties>
		<testcase classname="example.org/flaky" name="TestA" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestA&#xA;    flaky_test.go:10: only the first time&#xA;--- FAIL: TestA (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.org/flaky" name="TestB" time="0.000000"></testcase>
		<testcase classname="example.org/flaky" name="TestA" time="0.000000"></testcase>
	</testsuite>
</testsuites>