<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="/app/tests" tests="6" assertions="4" errors="0" warnings="0" failures="0" skipped="2" time="0.003442">
    <testsuite name="Tests\Unit\SumTest" file="/app/tests/Unit/SumTest.php" tests="6" assertions="4" errors="0" warnings="0" failures="0" skipped="2" time="0.003442">
      <testcase name="testAdds" class="Tests\Unit\SumTest" classname="Tests.Unit.SumTest" file="/app/tests/Unit/SumTest.php" line="6" assertions="1" time="0.002388"/>
      <testcase name="testAddsLater" class="Tests\Unit\SumTest" classname="Tests.Unit.SumTest" file="/app/tests/Unit/SumTest.php" line="8" assertions="0" time="0.000551">
        <skipped/>
      </testcase>
      <testcase name="testUnfinished" class="Tests\Unit\SumTest" classname="Tests.Unit.SumTest" file="/app/tests/Unit/SumTest.php" line="10" assertions="0" time="0.000185">
        <skipped/>
      </testcase>
      <testcase name="it_keeps_order" class="Tests\Unit\SumTest" classname="Tests.Unit.SumTest" file="/app/tests/Unit/SumTest.php" line="13" assertions="1" time="0.000151"/>
      <testsuite name="Tests\Unit\SumTest::testEach" tests="2" assertions="2" errors="0" warnings="0" failures="0" skipped="0" time="0.000167">
        <testcase name="testEach with data set #0" class="Tests\Unit\SumTest" classname="Tests.Unit.SumTest" file="/app/tests/Unit/SumTest.php" line="16" assertions="1" time="0.000152"/>
        <testcase name="testEach with data set &quot;named&quot;" class="Tests\Unit\SumTest" classname="Tests.Unit.SumTest" file="/app/tests/Unit/SumTest.php" line="16" assertions="1" time="0.000015"/>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
