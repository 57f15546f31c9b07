<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="6" skipped="2" failures="0" errors="0" time="0.004677" timestamp="2026-12-29T20:24:34+00:00">
<properties>
<property name="seed" value="64311"/>
</properties>
<testcase classname="spec.sum_spec" name="Sum#add adds two" file="./spec/sum_spec.rb" time="0.000112"></testcase>
<testcase classname="spec.sum_spec" name="Sum#add two" file="./spec/sum_spec.rb" time="0.000007"><skipped/></testcase>
<testcase classname="spec.sum_spec" name="Sum#add takes 1 numbers" file="./spec/sum_spec.rb" time="0.000040"></testcase>
<testcase classname="spec.sum_spec" name="Sum#add takes 2 numbers" file="./spec/sum_spec.rb" time="0.000033"></testcase>
<testcase classname="spec.sum_spec" name="Sum#add with nothing is zero" file="./spec/sum_spec.rb" time="0.000060"></testcase>
<testcase classname="spec.sum_spec" name="Sum#add with nothing is written later" file="./spec/sum_spec.rb" time="0.000004"><skipped/></testcase>
</testsuite>
